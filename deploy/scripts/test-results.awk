# Shortens `go test -v` to one line a test, but keeps all the output of a package that fails.
/^=== (RUN|PAUSE|CONT|NAME) / || /^ +--- PASS: / { next }

/^--- PASS: / { passed++ }
/^--- FAIL: / { failed++ }
/^--- SKIP: / { skipped++ }
/^ *--- (PASS|SKIP): / { results = results $0 "\n" }

/^(ok|\?) / {
	printf "%s%s\n", results, $0
	results = output = ""
	fflush()
	next
}

{ output = output $0 "\n" }

/^FAIL\t/ {
	printf "%s", output
	results = output = ""
	fflush()
}

END { printf "%s%d passed, %d failed, %d skipped\n", output, passed, failed, skipped }
