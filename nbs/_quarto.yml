project:
  type: website
  # The tutorial on the explorer shows this page.
  pre-render: python -m hilbert_nbdev._cli.demo demo
  resources: [demo/les_miserables.html]

format:
  html:
    # Neither needs a network.
    theme: default
    html-math-method: mathml
    css: styles.css
    toc: true
    code-overflow: wrap
    grid:
      sidebar-width: 270px
      body-width: 900px
      margin-width: 220px

website:
  page-navigation: true
  search: true
  navbar:
    background: "#0072B2"
    left:
      - { text: Tutorial, href: tutorials/first_embedding.ipynb }
      - { text: Book, href: geometry/index.ipynb }
      - { text: Results, href: results/benchmarks.ipynb }
      - { text: API, href: reference.ipynb }

filters: [readme_links.lua, maths.lua]

metadata-files: [nbdev.yml, sidebar.yml]
