# Search tells the four parts apart by these titles.
website:
  sidebar:
    - title: Manual
      style: floating
      collapse-level: 2
      contents:
        - { text: Home, href: index.ipynb }
        - section: Start
          contents:
            - tutorials/first_embedding.ipynb
            - tutorials/reading.ipynb
            - tutorials/new_points.ipynb
            - tutorials/which_geometry.ipynb
            - tutorials/which_loss.ipynb
        - section: Jobs
          contents:
            - tutorials/ordination.ipynb
            - tutorials/roads.ipynb
            - tutorials/links.ipynb
            - tutorials/taxonomy.ipynb
            - tutorials/neighbours.ipynb
            - tutorials/compositions.ipynb
        - section: Pictures
          contents:
            - tutorials/pictures.ipynb
            - tutorials/explorer.ipynb
        - section: Going further
          contents:
            - tutorials/curved.ipynb
            - tutorials/directed.ipynb
            - tutorials/pairs.ipynb
            - tutorials/large.ipynb
            - tutorials/own.ipynb
            - tutorials/scikit_learn.ipynb
            - tutorials/torch_head.ipynb
        - section: Look up
          contents:
            - reference.ipynb
            - cli.ipynb
            - geometry/zeros.ipynb
            - base/limits.ipynb
    - title: Book
      style: floating
      collapse-level: 2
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
        - geometry/order.ipynb
        - geometry/bounds.ipynb
    - title: Results
      style: floating
      collapse-level: 2
      contents:
        - results/benchmarks.ipynb
        - results/spaces.ipynb
        - results/roads.ipynb
        - results/routes.ipynb
        - results/links.ipynb
        - results/maps.ipynb
        - results/ordination.ipynb
        - results/groups.ipynb
        - results/hierarchies.ipynb
        - results/speed.ipynb
        - results/study.ipynb
        - study.ipynb
    - title: Internals
      style: floating
      collapse-level: 1
      contents:
        - architecture.ipynb
        - contributing.ipynb
        - section: The trainer
          contents:
            - fit/algorithm.ipynb
            - fit/problem.ipynb
            - fit/setup.ipynb
            - fit/settings.ipynb
            - fit/batches.ipynb
            - fit/compiled/kernels.ipynb
            - fit/compiled/factors.ipynb
            - fit/compiled/step.ipynb
            - fit/compiled/rows.ipynb
            - fit/torch.ipynb
            - fit/annealing.ipynb
            - fit/starts.ipynb
            - fit/sweeps.ipynb
            - fit/finishing.ipynb
            - fit/plan.ipynb
            - fit/scores.ipynb
            - fit/progress.ipynb
            - fit/placing.ipynb
            - fit/paper.ipynb
        - section: Losses
          contents:
            - fit/losses/loss.ipynb
            - fit/losses/stress.ipynb
            - fit/losses/softmax.ipynb
            - fit/losses/nonmetric.ipynb
            - fit/losses/registry.ipynb
        - section: The calls
          contents:
            - recipes.ipynb
            - embedding.ipynb
            - saving.ipynb
            - alignment.ipynb
            - clustering.ipynb
            - comparison.ipynb
            - runs.ipynb
            - data/generators.ipynb
            - estimator.ipynb
            - nn.ipynb
            - package.ipynb
            - errors.ipynb
        - section: The jobs
          contents:
            - ordination.ipynb
            - groups.ipynb
            - result/permutations.ipynb
            - result/variables.ipynb
            - routes.ipynb
            - fit/routes.ipynb
            - data/potentials.ipynb
            - links.ipynb
            - fit/links.ipynb
            - hierarchy.ipynb
            - fit/hierarchy.ipynb
        - section: Results of a fit
          contents:
            - result/record.ipynb
            - result/fitted.ipynb
            - result/queries.ipynb
            - result/newcomers.ipynb
            - result/exports.ipynb
            - result/display.ipynb
        - section: Pictures
          contents:
            - figures.ipynb
            - result/picture.ipynb
            - plot/colours.ipynb
            - plot/points.ipynb
            - plot/diagnostics.ipynb
            - plot/ordination.ipynb
            - plot/explorer.ipynb
            - plot/explorer_page.ipynb
            - diagrams.ipynb
        - section: Geometries
          contents:
            - geometry/inputs.ipynb
            - geometry/spaces/registry.ipynb
            - geometry/spaces/frames.ipynb
            - geometry/spaces/custom.ipynb
            - geometry/spaces/probing.ipynb
            - geometry/pairwise.ipynb
            - geometry/lookups.ipynb
            - geometry/polygons.ipynb
        - section: Data
          contents:
            - data/dataset.ipynb
            - data/matrices.ipynb
            - data/graphs.ipynb
            - data/kinds/form.ipynb
            - data/kinds/relations.ipynb
            - data/kinds/features.ipynb
            - data/kinds/compositions.ipynb
            - data/sources/source.ipynb
            - data/sources/streamed.ipynb
            - data/sources/neighbours.ipynb
            - data/sources/pair_list.ipynb
        - section: Reading
          contents:
            - data/readers.ipynb
            - data/roles/columns.ipynb
            - data/roles/edges.ipynb
            - data/roles/samples.ipynb
            - data/metadata.ipynb
            - data/parents.ipynb
            - data/formats/text.ipynb
            - data/formats/edgelists.ipynb
            - data/formats/graphfiles.ipynb
            - data/formats/matrices.ipynb
            - data/formats/samples.ipynb
        - section: Commands
          contents:
            - cli/options.ipynb
            - cli/outputs.ipynb
            - cli/fitting.ipynb
            - cli/ordinate.ipynb
            - cli/graphs.ipynb
            - cli/saved.ipynb
            - cli/query.ipynb
            - cli/demo.ipynb
        - section: Foundations
          contents:
            - base/arguments.ipynb
            - base/files.ipynb
            - base/jit.ipynb
            - base/lanes.ipynb
