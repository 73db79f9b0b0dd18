# PyPI's PyTorch brings NVIDIA's toolkit with it, and conda-forge's build for CPUs does not.
channels: [conda-forge]
dependencies:
  - python=3.12
  - pytorch-cpu=2.13.0
  - libblas=*=*openblas
  - pip
  - pip: [jax==0.12.2, pyarrow==27.0.0, tensorflow-cpu==2.22.1]
