package pages

import "testing"

func TestAPreviewShowsOnlyWhatItIsGiven(t *testing.T) {
	s := load(t, "")
	form := []string{`<form method="post">`, `value="phishing"`, `value="malware"`, `value="spam"`, `value="other"`, `name="detail" maxlength="500"`}
	for language, words := range map[string]struct{ varies, hidden string }{"en": {"elsewhere", "is hidden"}, "zh": {"其他地址", "不显示"}} {
		for _, c := range []struct {
			data            Data
			present, absent []string
		}{
			{Data{Short: "s.test/a", Destination: "https://example.org/?a=1&b", Host: "example.org"},
				[]string{"s.test/a", "<strong>example.org</strong>", `href="https://example.org/?a=1&amp;b"`}, []string{words.varies, words.hidden}},
			{Data{Short: "s.test/b", Destination: "HTTP://example.org", Varies: true}, []string{words.varies, "<a "}, []string{"s.test/a"}},
			{Data{Short: "s.test/c", Host: "example.org", Varies: true}, []string{"s.test/c", words.hidden}, []string{"example.org", words.varies}},
			{Data{Destination: "javascript:alert(1)"}, []string{"javascript:alert(1)"}, []string{"<a "}},
			{Data{Short: "<i>", Host: "<i>", Destination: `https://example.org/"><i>`}, []string{"&lt;i&gt;"}, []string{"<i>", `/">`}},
		} {
			body, _ := s.Render(Preview, []byte(language), c.data)
			checkBody(t, body, append(c.present, form...), c.absent)
		}
	}
}
