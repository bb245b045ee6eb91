"""The modelling language. Running a model records a Program."""
