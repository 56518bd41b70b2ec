LANGUAGE_LINTERS += lint-php
lint-php:
	phpcs -q --standard=PSR12 --exclude=PSR1.Files.SideEffects,PSR1.Classes.ClassDeclaration,PSR1.Methods.CamelCapsMethodName \
		tests/programs/php
