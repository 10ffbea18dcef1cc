site_name: fewcase
theme:
  name: readthedocs
  highlightjs: false
validation:
  omitted_files: warn
  anchors: warn
nav:
  - index.md
  - Guides: [plan.md, study.md, panel.md, forecast.md, scans.md, eeg.md, confounds.md, predict.md]
  - Reference: [commands.md, api.md, files.md, checks.md, limits.md, figures.md, architecture.md]
  - Methods:
      - methods/validation.md
      - methods/auto.md
      - methods/blend.md
      - methods/panel.md
      - methods/gaussian.md
      - methods/case-based.md
      - methods/prediction-sets.md
      - methods/comparison.md
      - methods/planning.md
      - methods/forecast.md
      - methods/scans.md
      - methods/eeg.md
      - methods/confounds.md
  - The papers: [papers/salazar.md, papers/gorriz.md]
