project:
  output-dir: _docs

website:
  title: "hilbert_nbdev"
  site-url: "/"
  description: "Embed graphs, distances and similarities in Hilbert simplex geometry and its rivals"
  repo-branch: main
  repo-url: ""

format-links:
  - html
  - format: commonmark
    text: Markdown
