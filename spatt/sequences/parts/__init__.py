"""Parts of a genome: regions, features and the leading strand, each as a record of its own."""
