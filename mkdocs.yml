site_name: emu_pk
site_dir: build/site
theme:
  name: readthedocs
  highlightjs: false
nav:
  - index.md
  - glossary.md
  - conventions.md
  - nonlinear.md
  - accuracy.md
  - performance.md
  - examples.md
  - samplers.md
  - interfaces.md
  - scoring.md
  - design.md
  - retraining.md
  - api.md
  - troubleshooting.md
validation:
  anchors: warn
