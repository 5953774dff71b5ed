package display

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/rivo/uniseg"
)

func acts(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Text makes one harmless line of any text.
func Text(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case !acts(r):
			return r
		case unicode.IsSpace(r):
			return ' '
		}
		return unicode.ReplacementChar
	}, text)
}

// JSON encodes a value on one line, with escapes also for the controls that JSON lets pass.
func JSON[T any](value T) (string, error) {
	var plain, safe strings.Builder
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	for _, r := range strings.TrimSpace(plain.String()) {
		if acts(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String(), err
}

// Table writes rows in aligned columns.
func Table(out io.Writer, rows [][]string) error {
	widths := map[int]int{}
	for _, row := range rows {
		for i := 0; i < len(row)-1; i++ {
			widths[i] = max(widths[i], uniseg.StringWidth(Text(row[i])))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		line := ""
		for i, cell := range row {
			cell = Text(cell)
			line += cell + strings.Repeat(" ", max(0, widths[i]-uniseg.StringWidth(cell))+2)
		}
		text.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	_, err := io.WriteString(out, text.String())
	return err
}

// Cut shortens text to fit a column.
func Cut(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}

// Count groups a number's digits.
func Count(n int64) string { return humanize.Comma(n) }

// Time gives a moment in the local zone, and nothing for nil.
func Time(t *time.Time) string {
	if t == nil {
		return ""
	}
	return t.Local().Format(time.RFC3339)
}

// Yes gives "yes" or nothing.
func Yes(set bool) string {
	if set {
		return "yes"
	}
	return ""
}

// Bar draws n as a share of most. Any n above zero shows.
func Bar(n, most int64, cells int) string {
	if n <= 0 {
		return ""
	}
	eighths := max(1, int(float64(n)/float64(most)*float64(8*cells)))
	return strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}
