#!/usr/bin/env node
import { addon, executable } from "../addon.js";

// Nothing here may touch process.stdout, which would make a pipe non-blocking under the command.
process.exitCode = addon.runCommand(process.argv.slice(2), executable);
