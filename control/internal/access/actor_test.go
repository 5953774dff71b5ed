package access

import "testing"

func TestEachRoleIncludesTheWeakerOnes(t *testing.T) {
	order := []Role{Viewer, Editor, Admin, Operator}
	for i, held := range order {
		for j, needed := range order {
			if err := (Actor{Role: held}).Need(needed); (err == nil) != (i >= j) {
				t.Errorf("%s, where %s is needed: %v", held, needed, err)
			}
		}
		if (Actor{Role: held}).Has("owner") || (Actor{Role: "owner"}).Has(held) {
			t.Errorf("an unknown role compares with %s", held)
		}
	}
}

func TestOnlyAWorkspacesRolesCanBeGranted(t *testing.T) {
	for role, want := range map[Role]bool{Viewer: true, Editor: true, Admin: true, Operator: false, "": false} {
		if err := role.CheckGrantable(); (err == nil) != want {
			t.Errorf("granting %q: %v", role, err)
		}
	}
}
