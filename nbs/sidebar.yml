website:
  sidebar:
    style: floating
    collapse-level: 2
    contents:
      - { text: Home, href: index.ipynb }
      - section: Tutorials
        contents:
          - tutorials/first_embedding.ipynb
          - tutorials/which_geometry.ipynb
          - tutorials/new_points.ipynb
          - tutorials/neighbours.ipynb
          - tutorials/pictures.ipynb
          - tutorials/directed.ipynb
          - tutorials/large_graphs.ipynb
          - tutorials/scikit_learn.ipynb
          - tutorials/torch_head.ipynb
          - tutorials/compositions.ipynb
      - section: The book
        contents:
          - geometry/index.ipynb
          - geometry/simplex.ipynb
          - geometry/domains.ipynb
          - geometry/bodies.ipynb
          - geometry/geodesics.ipynb
          - geometry/balls.ipynb
          - geometry/cones.ipynb
          - geometry/normed.ipynb
          - geometry/monotonicity.ipynb
          - geometry/contraction.ipynb
          - geometry/smooth.ipynb
          - geometry/voronoi.ipynb
          - geometry/hyperbolic.ipynb
          - geometry/delaunay.ipynb
          - geometry/trees.ipynb
      - section: Results
        contents:
          - results/benchmarks.ipynb
          - results/queries.ipynb
          - results/study.ipynb
          - results/fairness.ipynb
          - results/comparison.ipynb
          - results/reading.ipynb
          - results/pairwise.ipynb
      - section: Reference
        contents:
          - reference.ipynb
          - cli.ipynb
          - section: Embedding
            contents:
              - recipes.ipynb
              - embedding.ipynb
              - data/dataset.ipynb
              - data/readers.ipynb
              - data/points.ipynb
              - data/summary.ipynb
              - limits.ipynb
              - saving.ipynb
              - exports.ipynb
              - storage.ipynb
              - fit/progress.ipynb
              - fit/checkpoint.ipynb
              - fit/paper.ipynb
              - errors.ipynb
              - package.ipynb
          - section: After the fit
            contents:
              - newcomers.ipynb
              - data/newpoints.ipynb
              - clustering.ipynb
              - plots.ipynb
              - colours.ipynb
              - diagnostics.ipynb
              - estimator.ipynb
              - nn.ipynb
          - section: Comparing
            contents:
              - comparison.ipynb
              - verdict.ipynb
              - study.ipynb
              - data/generators.ipynb
              - workers.ipynb
              - runs/journal.ipynb
              - runs/batch.ipynb
          - section: Compositions and figures
            contents:
              - geometry/inputs.ipynb
              - geometry/zeros.ipynb
              - geometry/pairwise.ipynb
              - diagrams.ipynb
              - figures.ipynb
      - section: Inside
        contents:
          - section: Geometries
            contents:
              - geometry/arrays.ipynb
              - geometry/distances.ipynb
              - geometry/charts.ipynb
              - geometry/corners.ipynb
              - geometry/registry.ipynb
              - geometry/custom.ipynb
              - geometry/polygons.ipynb
              - geometry/blocks.ipynb
              - geometry/recompute.ipynb
              - geometry/sweep.ipynb
              - geometry/ruler.ipynb
              - geometry/centres.ipynb
          - section: Data
            contents:
              - data/matrices.ipynb
              - data/graphs.ipynb
              - data/paths.ipynb
              - data/similarities.ipynb
              - data/text.ipynb
              - data/edgelists.ipynb
              - data/tables.ipynb
              - data/triangles.ipynb
              - data/samples.ipynb
              - data/graphfiles.ipynb
              - data/newick.ipynb
              - data/containers.ipynb
          - section: Fitting
            contents:
              - fit/losses.ipynb
              - fit/scores.ipynb
              - fit/targets.ipynb
              - fit/problem.ipynb
              - fit/start.ipynb
              - fit/schedule.ipynb
              - fit/annealing.ipynb
              - fit/trainer.ipynb
              - fit/holdout.ipynb
              - fit/placing.ipynb
          - section: The compiled solver
            contents:
              - jit.ipynb
              - fit/lanes.ipynb
              - fit/kernels.ipynb
              - fit/tiles.ipynb
              - fit/teamwork.ipynb
              - fit/loop.ipynb
              - fit/solver.ipynb
              - fit/descent.ipynb
          - section: Large graphs
            contents:
              - fit/sources.ipynb
              - fit/streaming.ipynb
              - fit/partners.ipynb
              - fit/walking.ipynb
              - fit/large.ipynb
          - section: Other parts
            contents:
              - arguments.ipynb
              - files.ipynb
              - options.ipynb
              - queries.ipynb
              - display.ipynb
              - curves.ipynb
              - demo.ipynb
              - pages.ipynb
      - contributing.ipynb
