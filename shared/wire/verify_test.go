package wire

import (
	"testing"
	"time"
)

func TestAVerificationEndsWithItsTimeAndItsSecret(t *testing.T) {
	v := Verification{Workspace: 3, Expires: time.Unix(2000, 0)}
	token := v.Token("secret")
	if got, ok := ReadVerification(token, "secret", time.Unix(1999, 0)); !ok || got != v {
		t.Errorf("read %v, %v", got, ok)
	}
	if _, ok := ReadVerification(token, "secret", time.Unix(2000, 0)); ok {
		t.Error("an expired token was taken")
	}
	if _, ok := ReadVerification(token, "another", time.Unix(1999, 0)); ok {
		t.Error("another installation's token was taken")
	}
}

func FuzzVerification(f *testing.F) {
	genuine := Verification{Workspace: 3, Expires: time.Unix(2000, 0)}.Token("secret")
	f.Add(genuine)
	f.Add("1.3.2000.")
	f.Fuzz(func(t *testing.T, token string) {
		if _, ok := ReadVerification(token, "secret", time.Unix(0, 0)); ok != (token == genuine) {
			t.Errorf("%q: taken: %v", token, ok)
		}
	})
}
