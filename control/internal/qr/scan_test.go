package qr_test

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pipit/control/internal/qr"
)

const link = "https://b.example/launch"

var formats = map[string]string{"svg": "image/svg+xml", "png": "image/png"}

func run(t *testing.T, debianPackage string, input []byte, program string, args ...string) []byte {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Fatalf("%v; install %s", err, debianPackage)
	}
	command := exec.CommandContext(t.Context(), program, args...)
	command.Stdin = bytes.NewReader(input)
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v", program, err)
	}
	return output
}

// draw returns the code as a PNG, whichever format it was made in.
func draw(t *testing.T, text string, o qr.Options) ([]byte, image.Image) {
	t.Helper()
	body, contentType, err := qr.Render(text, o)
	if err != nil || contentType != formats[o.Format] {
		t.Fatalf("got %q, %v; want %q", contentType, err, formats[o.Format])
	}
	if o.Format == "svg" {
		body = run(t, "librsvg2-bin", body, "rsvg-convert")
	}
	picture, err := png.Decode(bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	return body, picture
}

func scan(t *testing.T, file []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "code.png")
	if err := os.WriteFile(path, file, 0o600); err != nil {
		t.Fatal(err)
	}
	text := run(t, "zbar-tools", nil, "zbarimg", "--quiet", "--raw", "--nodbus", "-Sdisable", "-Sqrcode.enable", path)
	return strings.TrimSuffix(string(text), "\n")
}

func TestCodesScanAndHaveTheExactSize(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		qr.Options
	}{
		"plain":          {link, qr.Options{Size: 512, Margin: 4}},
		"smallest":       {link, qr.Options{Size: 66, Margin: 4}},
		"small and odd":  {link, qr.Options{Size: 77, Margin: 4}},
		"no margin":      {link, qr.Options{Size: 333}},
		"widest margin":  {link, qr.Options{Size: 300, Margin: 16, Level: "l"}},
		"colours":        {link, qr.Options{Size: 256, Margin: 4, Foreground: "#1A3d7c", Background: "fe9", Level: "Q"}},
		"least contrast": {link, qr.Options{Size: 256, Margin: 4, Foreground: "949494", Level: "H"}},
		"accent":         {"https://b.example/café", qr.Options{Size: 256, Margin: 4}},
		"beyond Latin":   {"https://b.example/春🍕", qr.Options{Size: 256, Margin: 4}},
		"long":           {link + strings.Repeat("/part", 200), qr.Options{Size: 700, Margin: 4}},
	} {
		for c.Format = range formats {
			t.Run(name+"/"+c.Format, func(t *testing.T) {
				file, picture := draw(t, c.text, c.Options)
				if got := picture.Bounds().Size(); got != image.Pt(c.Size, c.Size) {
					t.Errorf("size is %v, want %d", got, c.Size)
				}
				if got := scan(t, file); got != c.text {
					t.Errorf("scanned %q, want %q", got, c.text)
				}
			})
		}
	}
}

func TestMarginAndColoursAreDrawnAsAsked(t *testing.T) {
	dark, light := color.RGBA{0x11, 0x22, 0x33, 0xff}, color.RGBA{0xff, 0xee, 0xd0, 0xff}
	for format := range formats {
		// 25 modules and two margins of 3, at 10 pixels each.
		_, picture := draw(t, link, qr.Options{Format: format, Size: 310, Margin: 3, Foreground: "123", Background: "#FFEED0"})
		for at, want := range map[image.Point]color.RGBA{{29, 29}: light, {30, 30}: dark, {279, 30}: dark, {280, 30}: light} {
			if got := color.RGBAModel.Convert(picture.At(at.X, at.Y)); got != want {
				t.Errorf("%s: pixel %v is %v, want %v", format, at, got, want)
			}
		}
	}
}

func TestTheLevelIsTheOneAskedFor(t *testing.T) {
	// The first two modules of the ninth row give the level.
	for level, want := range map[string][2]bool{"L": {true, true}, "M": {true, false}, "Q": {false, true}, "H": {false, false}} {
		_, picture := draw(t, "a", qr.Options{Format: "png", Size: 210, Level: level})
		isDark := func(x int) bool { return color.GrayModel.Convert(picture.At(x, 85)) == color.Gray{} }
		if got := [2]bool{isDark(5), isDark(15)}; got != want {
			t.Errorf("level %s is marked %v, want %v", level, got, want)
		}
	}
}
