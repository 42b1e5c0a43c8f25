# All that the build and the tests need, but for the Python packages in scripts/requirements.txt.
name: odewire
channels:
  - conda-forge
  - nodefaults
dependencies:
  - bzip2
  - cli11
  - cmake>=3.25
  - cpp-httplib
  - cxx-compiler
  - eigen>=3.4
  - fmt
  - git
  - gtest
  - libmd
  - libsbml
  - libxml2-devel
  - ninja
  - nlohmann_json
  - pip
  - plotly
  - python>=3.10
  - suitesparse
  - utfcpp
  - xbyak
  - yaml-cpp
  - zlib
