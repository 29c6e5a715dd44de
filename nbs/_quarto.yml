project:
  type: website
  # With a pre-render or post-render step here, nbdev would render on one core.

format:
  html:
    # Neither needs a network.
    theme: default
    html-math-method: mathml
    css: styles.css
    include-after-body: search.html
    toc: true
    code-overflow: wrap
    grid:
      sidebar-width: 270px
      body-width: 900px
      margin-width: 220px

website:
  page-navigation: true
  search:
    show-item-context: root
  navbar:
    background: "#0072B2"
    left:
      - { text: Manual, href: index.ipynb }
      - { text: Book, href: geometry/index.ipynb }
      - { text: Results, href: results/benchmarks.ipynb }
      - { text: Internals, href: architecture.ipynb }

filters: [readme_links.lua, maths.lua]

metadata-files: [nbdev.yml, sidebar.yml]
