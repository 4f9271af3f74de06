#!/usr/bin/env node
import { addon, executable } from "../addon.js";

process.exitCode = addon.runCommand(["conformance", "run", ...process.argv.slice(2)], executable);
