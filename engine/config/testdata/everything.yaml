# Every setting, as a user might write it.
model: local/qwen3
effort: high
mode: edit
max_steps: 200
compress: true
silence: 90s
retry:
  attempts: 3
  delay: 1s
  max_delay: 4s
  max_wait: 1m
subagents: {parallel: 2, depth: 1}
providers:
  local:
    preset: vllm
    base_url: http://${BOX:-gpu.test}:9000/v1/
    dialect: responses
    key_env: BOX_KEY
    models:
      qwen3: {context_window: 32_768, max_output: 4096}
      org/big:
permissions:
  allow:
    - Bash(go test:*)
  ask: [WebFetch]
  deny:
    - Read(./café/.env)
hooks:
  PreToolUse:
    - matcher: Edit|Write
      command: ${CLAUDE_PROJECT_DIR}/check
      timeout: 30
  Stop:
    - hooks:
        - {type: command, command: make lint, timeout: 2m}
mcp_servers:
  db:
    command: db-mcp
    args: [--port, 5432]
    env: {DB_TOKEN: "${DB_TOKEN}", DB_MODE: plain-value}
  docs:
    url: https://docs.test/mcp?token=in-the-query
    headers:
      Authorization: Bearer ${DB_TOKEN}
sandbox:
  writable: [~/cache, build]
encodings:
  '*.c': GB2312
