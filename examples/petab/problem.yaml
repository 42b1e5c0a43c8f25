# The enzyme of ../enzyme.xml, at two concentrations of its substrate.
# The measurements are synthetic: Vmax = 1.2, Km = 3 and gain = 0.15, with noise of 0.01.
format_version: 2.0.0
model_files:
  enzyme: {language: sbml, location: ../enzyme.xml}
parameter_files: [parameters.tsv]
mapping_files: [mapping.tsv]
condition_files: [conditions.tsv]
experiment_files: [experiments.tsv]
observable_files: [observables.tsv]
measurement_files: [measurements.tsv]
