package destination

import (
	"strings"
	"testing"
)

func TestRefusalsGiveTheReason(t *testing.T) {
	for reason, inputs := range map[string][]string{
		"is required":         {"", " \n"},
		"the limit is 16 KiB": {"https://example.com/#" + strings.Repeat("a", MaxBytes), "https://example.com/" + strings.Repeat("é", MaxBytes/4)},
		"never allowed": {
			"javascript:alert(1)", " JaVaScRiPt:alert(1)", "javascript://example.com/%0Aalert(1)", "javascript:1",
			"data:text/html,x", "DATA:,", "file:///etc/hosts", "VBScript:x", "blob:https://example.com/1",
		},
		"control character":   {"java\tscript:alert(1)", "\x01javascript:alert(1)", "https://example.com/\r\nSet-Cookie: a=b", "https://example.com/\x00"},
		"not valid UTF-8":     {"https://example.com/\xff"},
		"credentials":         {"https://bank.example@evil.example/", "https:///bank.example:1@evil.example", `https://a.example\@b.example`, "help@example.com"},
		"is relative":         {"/page", "../page", "?q=1", "#top", `\\example.com`, "///example.com"},
		"needs //":            {"https:page", "http:/example.com", `https:\\example.com`},
		"no scheme":           {"hello", "hello.", "1234", "3.14", "http//example.com"},
		"has no host name":    {"https://", "https://?q", "https://:80"},
		"port":                {"https://example.com:65536", "https://example.com:http"},
		"not allowed, in its": {"https://exa mple.com", "https://a^.xn--pokxncvks"},
		"valid domain name":   {"https://é.xn--pokxncvks", "https://\u00ad/", "https://%2541.xn--pokxncvks"},
		"IPv4":                {"http://192.0.2.256", "http://example.1", "http://xn--pokxncvks.1"},
		"IPv6":                {"http://[::1", "http://[1::2::3]", "http://[[::1]]"},
	} {
		for _, raw := range inputs {
			if _, err := Parse(raw); err == nil || !strings.Contains(err.Error(), reason) {
				t.Errorf("%.60q: got %v, want %q", raw, err, reason)
			}
		}
	}
}
