name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include:
          - { node: "20.20", vitest: 4 }
          - { node: "24", vitest: 5 }
    env:
      CHROMIUM_PATH: /usr/bin/google-chrome
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
      - run: npm ci
      - run: npm run lint
      - run: npm run typecheck
      - if: ${{ matrix.vitest == 5 }}
        run: npm install --no-save vitest@5 @vitest/ui@5 @types/node@24
      - run: npm test
      - run: npm run test:e2e
      - run: npm run test:browser
      - run: npm run test:package
