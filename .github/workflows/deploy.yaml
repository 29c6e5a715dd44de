name: Deploy to GitHub Pages

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: write
  pages: write

jobs:
  deploy:
    runs-on: ubuntu-latest
    env:
      # nbdev imports tools.pages as it makes a page.
      PYTHONPATH: ${{ github.workspace }}
    steps:
      - uses: fastai/workflows/quarto-ghp3@master
