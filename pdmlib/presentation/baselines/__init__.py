"""The methods that people use instead, for the chapters and benchmarks to compare with."""
