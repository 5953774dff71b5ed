package behaviour

import (
	"strings"

	"pipit/shared/agent"
)

// CountryCode spells a typed country as visitors have it, such as GB for uk. What is no country stays as it is.
func CountryCode(typed string) string {
	typed = strings.TrimSpace(typed)
	if strings.EqualFold(typed, agent.Unknown) {
		return agent.Unknown
	}
	if code, err := countryCode(typed); err == nil {
		return code
	}
	return typed
}
