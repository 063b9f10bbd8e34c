# The same checks as in CI, from the same environment.
repos:
  - repo: local
    hooks:
      - id: lint
        name: ruff, mypy, import-linter and npe2 validate
        entry: python run.py lint
        language: python
        pass_filenames: false
        types_or: [python, toml, yaml]
