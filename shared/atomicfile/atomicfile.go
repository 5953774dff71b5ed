// Package atomicfile replaces a file that one process writes at a time.
package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

// Replace leaves either the old file or the new one, whole, synced and readable by its owner alone.
func Replace(path string, write func(io.Writer) error) error {
	file, err := Create(path)
	if err != nil {
		return err
	}
	err = write(file)
	if err == nil {
		err = file.CloseAtomicallyReplace()
	}
	return errors.Join(err, file.Cleanup())
}

// Create starts the file that will replace path.
func Create(path string) (*renameio.PendingFile, error) {
	dir := filepath.Dir(path)
	// Each attempt has a file with a random name, which a killed process leaves behind. Its ten or more
	// digits tell it from a user's own.
	leftovers, _ := fs.Glob(os.DirFS(dir), "."+filepath.Base(path)+strings.Repeat("[0-9]", 10)+"*")
	for _, name := range leftovers {
		_ = os.Remove(filepath.Join(dir, name))
	}
	return renameio.TempFile(dir, path)
}
