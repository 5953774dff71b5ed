package option

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestAnErrorIsWordedForACommandAndForAForm(t *testing.T) {
	noColumn := Errorf("name it with %s", URLColumn)
	for _, c := range []struct {
		err           error
		option        Name
		command, form string
	}{
		{io.EOF, "", "EOF", "EOF"},
		{Sheet.Invalid("no sheet %q", "--domain"), Sheet, `--sheet: no sheet "--domain"`, `no sheet "--domain"`},
		{Template.Invalid("%w", noColumn), Template, "--template: name it with --url-column", "name it with “destination column”"},
		{
			Errorf("%w, or use %s", fmt.Errorf("line 2: %w", noColumn), Template), URLColumn,
			"line 2: name it with --url-column, or use --template", "line 2: name it with “destination column”, or use “template”",
		},
	} {
		if option, form := ForForm(c.err); option != c.option || form != c.form || c.err.Error() != c.command {
			t.Errorf("got %q, %q and %q, want %+v", option, c.err, form, c)
		}
	}
	if !errors.Is(Domain.Invalid("%w", io.EOF), io.EOF) {
		t.Error("the cause is lost")
	}
}
