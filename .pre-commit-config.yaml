# The hooks are local, so that they run the versions in uv.lock, as CI does.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: uv run --group lint ruff check --fix --force-exclude
        language: unsupported
        types: [python]
        require_serial: true
      - id: ruff-format
        name: ruff format
        entry: uv run --group lint ruff format --force-exclude
        language: unsupported
        types: [python]
        require_serial: true
      - id: check-added-large-files
        name: check for added large files
        entry: uv run --group lint check-added-large-files --maxkb=1024
        language: unsupported
        exclude: ^backend/motiondoor/model/
        require_serial: true
