name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod}
      - run: bash .ci/run

  deploy:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod}
      - uses: mamba-org/setup-micromamba@v2
      - run: make check-deploy
      - name: Build the images, and follow a link through Compose
        working-directory: deploy/compose
        run: |
          ./make-env.sh
          docker compose up --build --detach
          key=$(sed -n 's/^PIPIT_ADMIN_KEY=//p' .env)
          get() { curl --silent --show-error --fail --retry 30 --retry-delay 1 --retry-all-errors "$@"; }
          get http://127.0.0.1:8081/v1/links -H "Authorization: Bearer $key" -d '{"url": "https://example.com/", "code": "hello"}'
          test "$(get -o /dev/null -w '%{redirect_url}' http://127.0.0.1:8080/hello)" = https://example.com/

  dist:
    if: startsWith(github.ref, 'refs/tags/')
    needs: [test, deploy]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod}
      - run: make dist VERSION="${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v4
        with: {name: dist, path: dist/}
