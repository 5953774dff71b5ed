package behaviour

import (
	"net/http"
	"reflect"
	"testing"
	"time"
)

func TestALinkLivesFromItsStartUntilJustBeforeItsExpiry(t *testing.T) {
	now := time.Now()
	limits, before := Limits{StartsAt: &now, ExpiresAt: &now}, now.Add(-1)
	if limits.Started(before) || !limits.Started(now) || limits.Expired(before) || !limits.Expired(now) {
		t.Error("a boundary is on the wrong side")
	}
	if none := (Limits{}); !none.Started(now) || none.Expired(now) {
		t.Error("a link without limits is not live")
	}
}

// A plain link travels without its behaviour, so a setting that Plain forgot would be lost.
func TestEverySettingMakesALinkMoreThanPlain(t *testing.T) {
	if b := (Behaviour{Options: Options{RedirectStatus: http.StatusFound}}); !b.Plain() {
		t.Error("the default status is not plain")
	}
	if b := (Behaviour{Protected: true}); b.Plain() || !b.Guarded() {
		t.Error("a link with a password is plain, or not guarded")
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Behaviour]()) {
		if len(field.Index) == 1 { // not one of the Limits or Options
			continue
		}
		var b Behaviour
		switch value := reflect.ValueOf(&b).Elem().FieldByIndex(field.Index); value.Kind() {
		case reflect.Pointer:
			value.Set(reflect.New(field.Type.Elem()))
		case reflect.Slice:
			value.Set(reflect.MakeSlice(field.Type, 1, 1))
		case reflect.Bool:
			value.SetBool(true)
		case reflect.String:
			value.SetString("x")
		default:
			value.SetInt(1)
		}
		if b.Plain() {
			t.Errorf("a link with %s is plain", field.Name)
		}
	}
}
