package domains

import "testing"

func TestNamesAreStoredAsBrowsersSendThem(t *testing.T) {
	for name, want := range map[string]string{
		"Go.Example.COM.": "go.example.com", "bücher.example": "xn--bcher-kva.example", "straße.de": "xn--strae-oqa.de",
		"": "", "a..example": "", "go.example.com:80": "", "https://go.example.com": "", "go.example.com/a": "",
	} {
		if got, err := canonical(name); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q, %v; want %q", name, got, err, want)
		}
	}
}
