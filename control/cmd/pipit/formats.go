package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// otherFormats are the extensions that people could expect a command to honour, and that none writes.
var otherFormats = strings.Fields(`pdf eps ps ai jpg jpeg gif webp avif heic bmp tif tiff ico svgz
	xls xlsm xlsb ods numbers doc docx htm html xml yaml yml sql parquet gz tgz bz2 xz zst zip 7z tar`)

// formatNamed returns the format that a file's name promises. A name such as links.2030-01-31 promises none.
func formatNamed(path string) string {
	extension := strings.TrimPrefix(strings.ToLower(filepath.Ext(path)), ".")
	switch extension {
	case "json", "jsonl", "ndjson":
		return "ndjson"
	case "csv", "tsv", "xlsx", "svg", "png":
		return extension
	}
	if slices.Contains(otherFormats, extension) {
		return extension
	}
	return ""
}

// outputFormat returns the format to write: the chosen one, or else the offered one that the file's name promises,
// or else "". It refuses a name that promises another.
func outputFormat(flag, path, chosen string, offered ...string) (string, error) {
	if chosen != "" {
		offered = []string{chosen}
	}
	named := formatNamed(path)
	if named == "" {
		return chosen, nil
	}
	if !slices.Contains(offered, named) {
		return "", fmt.Errorf("%s: %s is a name for %s, but the file would hold %s",
			flag, path, strings.ToUpper(named), strings.ToUpper(strings.Join(offered, " or ")))
	}
	return named, nil
}
