package words

// digitLetters has the letter that each digit passes for. 1 passes for l too.
const digitLetters = "oi2eas6tbg"

const buckets = 1 << 10

// shapes maps each byte to five bits that all spellings of a letter share.
var shapes = func() (table [256]uint16) {
	for i := range table {
		c := lower(byte(i))
		if isDigit(c) {
			c = digitLetters[c-'0']
		}
		if c == 'l' {
			c = 'i'
		}
		table[i] = uint16(c & 31)
	}
	return table
}()

// bucket is the same for every spelling of text's first two bytes.
func bucket(text string) uint16 { return shapes[text[0]]<<5 | shapes[text[1]] }

// startsWith reports whether text starts with word, in any ASCII case or digit spelling.
func startsWith(text, word string) bool {
	if len(text) < len(word) {
		return false
	}
	for i := range len(word) {
		c, letter := lower(text[i]), word[i]
		passes := c == letter || isDigit(c) && digitLetters[c-'0'] == letter || c == '1' && letter == 'l'
		if !passes {
			return false
		}
	}
	return true
}

func lower(c byte) byte {
	if c >= 'A' && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }
