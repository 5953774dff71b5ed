package main

import "pipit/control/internal/backup"

func Example_restoreWithoutTheEncryptionKey() {
	new(restoreCommand).explainSecrets(&backup.Secrets{AdminKey: "a", EdgeToken: "e", CodeSecret: "c"})
	// Output:
	// The backup has no encryption key. If the installation had one, give it as --encryption-key. Without it:
	//   encryption key  certificates will be ordered again; members with an authenticator app need a recovery code;
	//                   webhooks wait until their secrets are rotated
	// The other secrets are back too.
}
