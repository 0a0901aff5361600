site_name: kernelopt
theme:
  name: material
  font: false
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options: { warn_unknown_params: false, warnings: false }
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            heading_level: 3
markdown_extensions:
  - pymdownx.superfences
  - pymdownx.highlight
  - toc: { permalink: true }
validation:
  anchors: warn
nav:
  - Tutorial: index.md
  - Choosing:
      - learners.md
      - kernels.md
      - optimizers.md
  - Using:
      - search.md
      - command.md
      - using.md
      - evaluation.md
      - comparing.md
      - forecasting.md
      - plots.md
      - long-searches.md
      - large-data.md
      - migrating.md
  - Reference:
      - api.md
      - limits.md
      - formats.md
      - model-file.md
      - benchmarks.md
      - experiments.md
      - data.md
  - Contributing:
      - extending.md
      - architecture.md
