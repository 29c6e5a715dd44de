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
          - tutorials/which_loss.ipynb
          - tutorials/roads.ipynb
          - tutorials/ordination.ipynb
          - tutorials/taxonomy.ipynb
          - tutorials/new_points.ipynb
          - tutorials/neighbours.ipynb
          - tutorials/pictures.ipynb
          - tutorials/directed.ipynb
          - tutorials/pairs.ipynb
          - tutorials/large_graphs.ipynb
          - tutorials/large_tables.ipynb
          - tutorials/own_loss.ipynb
          - tutorials/own_geometry.ipynb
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
          - geometry/order.ipynb
      - section: Results
        contents:
          - results/benchmarks.ipynb
          - results/roads.ipynb
          - results/maps.ipynb
          - results/ordination.ipynb
          - results/hierarchies.ipynb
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
              - data/summary.ipynb
              - base/limits.ipynb
              - saving.ipynb
              - result/archive.ipynb
              - result/exports.ipynb
              - result/tables.ipynb
              - fit/progress.ipynb
              - fit/checkpoint.ipynb
              - fit/paper.ipynb
              - errors.ipynb
              - package.ipynb
          - section: After the fit
            contents:
              - result/record.ipynb
              - result/queries.ipynb
              - result/numbers.ipynb
              - result/newcomers.ipynb
              - data/newpoints.ipynb
              - clustering.ipynb
              - plot/points.ipynb
              - plot/colours.ipynb
              - plot/diagnostics.ipynb
              - plot/scales.ipynb
              - estimator.ipynb
              - nn.ipynb
          - section: Ordination
            contents:
              - ordination.ipynb
              - alignment.ipynb
              - result/sites.ipynb
              - result/variables.ipynb
              - result/species.ipynb
              - result/resampling.ipynb
              - result/qiime.ipynb
              - plot/ordination.ipynb
              - plot/labels.ipynb
              - cli/ordinate.ipynb
          - section: Hierarchies
            contents:
              - embed_hierarchy.ipynb
              - hierarchy.ipynb
              - data/links.ipynb
              - data/ancestry.ipynb
              - fit/losses/links.ipynb
              - fit/hierarchy.ipynb
              - fit/numba/partners.ipynb
              - fit/numba/by_links.ipynb
              - fit/link_scores.ipynb
              - plot/nested.ipynb
              - cli/hierarchy.ipynb
          - section: Comparing
            contents:
              - comparison.ipynb
              - runs/verdict.ipynb
              - study.ipynb
              - data/generators.ipynb
              - runs/workers.ipynb
              - runs/journal.ipynb
              - runs/batch.ipynb
          - section: Compositions and figures
            contents:
              - geometry/inputs.ipynb
              - geometry/zeros.ipynb
              - geometry/pairwise.ipynb
              - diagrams.ipynb
              - figures.ipynb
      - section: The solver
        contents:
          - fit/algorithm.ipynb
          - section: Losses
            contents:
              - fit/losses/loss.ipynb
              - fit/losses/stress.ipynb
              - fit/losses/distortion.ipynb
              - fit/losses/kl.ipynb
              - fit/losses/neighbors.ipynb
              - fit/losses/nonmetric.ipynb
              - fit/losses/custom.ipynb
              - fit/losses/registry.ipynb
              - fit/scores.ipynb
              - fit/near_scores.ipynb
          - section: Sources
            contents:
              - data/sources/source.ipynb
              - data/sources/matrix.ipynb
              - data/sources/streamed.ipynb
              - data/sources/paths.ipynb
              - data/sources/table.ipynb
              - data/sources/walks.ipynb
              - data/sources/nearest.ipynb
              - data/sources/neighbours.ipynb
              - data/sources/pair_list.ipynb
              - data/sources/ranked.ipynb
              - data/sources/completion.ipynb
          - section: Solving
            contents:
              - fit/problem.ipynb
              - fit/setup.ipynb
              - fit/solve.ipynb
              - fit/start.ipynb
              - fit/smooth_start.ipynb
              - fit/schedule.ipynb
              - fit/annealing.ipynb
              - fit/restarts.ipynb
              - fit/ordinal.ipynb
              - fit/large.ipynb
              - fit/torch/trainer.ipynb
          - section: Making it fast
            contents:
              - base/jit.ipynb
              - base/lanes.ipynb
              - base/switch.ipynb
              - fit/numba/kernels.ipynb
              - fit/numba/charts.ipynb
              - fit/numba/threads.ipynb
              - fit/numba/loop.ipynb
              - fit/numba/by_rows.ipynb
              - fit/numba/streaming.ipynb
              - fit/numba/by_pairs.ipynb
              - fit/numba/by_ranks.ipynb
          - section: Near pairs
            contents:
              - fit/multiscale.ipynb
              - fit/sweeps.ipynb
              - fit/stages.ipynb
              - fit/numba/multiscale.ipynb
              - fit/torch/multiscale.ipynb
          - section: Placing new points
            contents:
              - fit/transform/placing.ipynb
              - fit/transform/descent.ipynb
              - fit/transform/autograd.ipynb
      - section: Inside
        contents:
          - architecture.ipynb
          - section: Geometries
            contents:
              - geometry/arrays.ipynb
              - geometry/spaces/distances.ipynb
              - geometry/spaces/charts.ipynb
              - geometry/spaces/smoothing.ipynb
              - geometry/spaces/registry.ipynb
              - geometry/spaces/isometries.ipynb
              - geometry/spaces/frames.ipynb
              - geometry/spaces/custom.ipynb
              - geometry/spaces/probing.ipynb
              - geometry/polygons.ipynb
              - geometry/tables/blocks.ipynb
              - geometry/tables/recompute.ipynb
              - geometry/tables/sweep.ipynb
              - geometry/tables/formulas.ipynb
              - geometry/tables/flat_index.ipynb
              - geometry/tables/paired.ipynb
              - geometry/centres.ipynb
          - section: Data
            contents:
              - data/given.ipynb
              - data/foreign.ipynb
              - data/matrices.ipynb
              - data/graphs.ipynb
              - data/paths.ipynb
              - data/nearby.ipynb
              - data/similarities.ipynb
          - section: Kinds of data
            contents:
              - data/kinds/form.ipynb
              - data/kinds/graph.ipynb
              - data/kinds/square.ipynb
              - data/kinds/distances.ipynb
              - data/kinds/similarities.ipynb
              - data/kinds/features.ipynb
              - data/kinds/compositions.ipynb
              - data/kinds/counts.ipynb
              - data/kinds/triples.ipynb
              - data/kinds/pairs.ipynb
          - section: File formats
            contents:
              - data/formats/registry.ipynb
              - data/formats/opened.ipynb
              - data/formats/containers.ipynb
              - data/formats/text.ipynb
              - data/formats/comments.ipynb
              - data/formats/headers.ipynb
              - data/formats/names.ipynb
              - data/formats/edgelists.ipynb
              - data/formats/pairs.ipynb
              - data/formats/collections.ipynb
              - data/formats/declared.ipynb
              - data/formats/xmlgraphs.ipynb
              - data/formats/graphfiles.ipynb
              - data/formats/newick.ipynb
              - data/formats/parents.ipynb
              - data/formats/tables.ipynb
              - data/formats/triangles.ipynb
              - data/formats/samples.ipynb
              - data/formats/bulk.ipynb
              - data/formats/counts.ipynb
              - data/formats/metadata.ipynb
              - data/formats/vectors.ipynb
          - section: Other parts
            contents:
              - base/choices.ipynb
              - base/arguments.ipynb
              - base/files.ipynb
              - cli/options.ipynb
              - cli/messages.ipynb
              - cli/summary.ipynb
              - cli/saved.ipynb
              - cli/query.ipynb
              - result/display.ipynb
              - plot/curves.ipynb
              - cli/demo.ipynb
      - contributing.ipynb
