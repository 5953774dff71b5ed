package api

import (
	"testing"

	"pipit/control/internal/links"
)

func TestAPatchKeepsSetsOrRemovesThePassword(t *testing.T) {
	for patch, want := range map[string]string{
		`{"title":"T"}`: "kept", `{"title":"T","password":"p"}`: "p",
		`{"title":"T","password":null}`: "", `{"title":"T","password":""}`: "",
	} {
		edit, err := decodeEdit([]byte(patch))
		if err != nil {
			t.Fatal(err)
		}
		password, s := "kept", links.Settings{URL: "u"}
		if edit.Password != nil {
			password = *edit.Password
		}
		if err := edit.Settings(&s); err != nil || password != want || s.Title != "T" || s.URL != "u" {
			t.Errorf("%s gives the password %q and %+v, %v", patch, password, s, err)
		}
	}
}
