// Package transfer moves links between files and a server: Bulk, Import, Export
// and Verify. The jobs know neither HTTP clients nor terminals, so commands and
// the dashboard can both run them.
//
// A job reads its file twice. The first pass finds what is wrong with the file
// as a whole, before anything is stored. The second streams it:
//
//	file → rows → batches of drafts → CreateLinks → results in order → output, refused rows
//
// Memory holds a few batches, whatever the size of the file.
package transfer
