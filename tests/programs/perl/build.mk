LANGUAGE_LINTERS += lint-perl
lint-perl:
	perlcritic --quiet --profile .perlcriticrc tests
