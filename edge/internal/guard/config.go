package guard

import "fmt"

// Config holds the guard's flags.
type Config struct {
	ScanLimit        int `default:"60" help:"Misses a minute at which an address that mostly misses is banned. 0 turns bans off."`
	AddressRateLimit int `default:"0" help:"Requests a minute that one address may make over all edges, at the cost of a call to Redis for each. 0 is no limit."`
}

// Validate names the first bad flag.
func (c Config) Validate() error {
	if c.ScanLimit < 0 {
		return fmt.Errorf("--scan-limit: %d is negative; 0 turns bans off", c.ScanLimit)
	}
	if c.AddressRateLimit < 0 {
		return fmt.Errorf("--address-rate-limit: %d is negative; 0 is no limit", c.AddressRateLimit)
	}
	return nil
}
