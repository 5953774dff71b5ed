package problem

// CheckRange refuses a number that is not from least to most.
func CheckRange(field string, n, least, most int64) error {
	if n < least || n > most {
		return Invalid(field, "must be from %d to %d, not %d", least, most, n)
	}
	return nil
}
