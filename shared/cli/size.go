package cli

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"
)

// Size is a flag's number of bytes, written as 512MiB or 2GB.
type Size int64

// UnmarshalText reads a size.
func (s *Size) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	if err != nil || n > math.MaxInt64 {
		return fmt.Errorf("%q is not a size such as 256MiB", text)
	}
	*s = Size(n)
	return nil
}
