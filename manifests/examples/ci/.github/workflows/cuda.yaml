name: CUDA tests
"on": [push, pull_request]
jobs:
  test:
    runs-on: ubuntu-latest
    container:
      image: registry.example.com/vgpu:0.1.0    # where you pushed vGPU's image
      options: --user root                      # the checkout needs it
    steps:
      - uses: actions/checkout@v4
      - run: ./run-tests
