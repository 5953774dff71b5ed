package api

import (
	"cmp"

	"pipit/control/internal/domains"
	"pipit/control/internal/links"
	"pipit/control/internal/plumbing/jsonbody"
)

// linkPatch is what a link's merge patch works on.
type linkPatch struct {
	links.Settings
	Password *string `json:"password,omitempty" writeOnly:"true" maxLength:"200" doc:"null removes it."`
}

// decodeEdit reads a link's merge patch.
func decodeEdit(patch []byte) (links.Edit, error) {
	// A password that no caller can send shows whether the patch leaves the present one alone.
	const untouched = "\x00untouched"
	probe, err := jsonbody.Patch(linkPatch{Password: new(untouched)}, patch)
	edit := links.Edit{Settings: func(s *links.Settings) error {
		patched, err := jsonbody.Patch(linkPatch{Settings: *s}, patch)
		*s = patched.Settings
		return err
	}}
	edit.Disables = probe.Disabled
	if password := cmp.Or(probe.Password, new("")); *password != untouched {
		edit.Password = password
	}
	return edit, cmp.Or(err, links.RefuseZeroLimit(patch))
}

// patchDomain returns an edit that applies a merge patch, except that an association file is replaced whole.
func patchDomain(patch []byte) func(*domains.Settings) error {
	return func(s *domains.Settings) error {
		given, err := jsonbody.Decode[domains.Settings](patch)
		if err != nil {
			return err
		}
		apple, android := s.AppleApps, s.AndroidApps
		if given.AppleApps != nil {
			apple = given.AppleApps
		}
		if given.AndroidApps != nil {
			android = given.AndroidApps
		}
		*s, err = jsonbody.Patch(*s, patch)
		s.AppleApps, s.AndroidApps = apple, android
		return err
	}
}
