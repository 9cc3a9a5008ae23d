# Gates pull requests on GPQA-Diamond. It needs:
#   secrets    OPENAI_API_KEY and HF_TOKEN
#   variables  MODEL_ID, and OPENAI_BASE_URL for any server but OpenAI's
#   a file     evals/baseline.json: after a whole run on the main branch, npx proctor accept --to evals/baseline.json
name: Evals

on:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: evals-${{ github.ref }}
  cancel-in-progress: true

env:
  # Artifacts can be downloaded, and GPQA's authors ask that its questions stay off the web.
  EVAL_REDACT: "true"

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm ci
      - name: Ask this shard's questions
        # Exit code 2 is the gate's business: it weighs error rows, and refuses a missing shard.
        run: >-
          npx vitest run evals/gpqa --shard=${{ matrix.shard }}/${{ strategy.job-total }}
          --reporter=blob --outputFile=blobs/blob-${{ matrix.shard }}.json || test $? -eq 2
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
          OPENAI_BASE_URL: ${{ vars.OPENAI_BASE_URL }}
          MODEL_ID: ${{ vars.MODEL_ID }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: blob-${{ matrix.shard }}
          path: blobs/
          overwrite: true
          retention-days: 7

  gate:
    needs: shard
    # A skipped job would count as a passed check.
    if: ${{ always() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm ci
      - uses: actions/download-artifact@v4
        with:
          pattern: blob-*
          path: blobs
          merge-multiple: true
      - name: Merge the shards and gate
        run: npx vitest run --merge-reports=blobs
        env:
          EVAL_BASELINE: evals/baseline.json
          EVAL_MIN_QUESTIONS: "190"
          EVAL_OUT_DIR: results/merged
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: results
          path: results/merged/
          overwrite: true
