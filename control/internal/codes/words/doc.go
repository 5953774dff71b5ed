// Package words keeps reserved and offensive words out of codes. A list is a text file:
//
//	# a comment
//	[reserved]
//	admin login
//	[offensive]
//	darn, heck
//
// Lines, spaces or commas separate the words. Those before any heading are offensive.
package words
