// Makes one call with npm's `jenkins`, and prints its result as JSON. A stream prints each piece.
//
//   JENKINS_URL=http://NAME:TOKEN@HOST node npm_call.js job.build '["site"]'
'use strict';

const Jenkins = require('jenkins');

function print(value) {
  console.log(JSON.stringify(value === undefined ? null : value));
}

function fail(error) {
  console.error(error.message);
  process.exitCode = 1;
}

const client = new Jenkins({baseUrl: process.env.JENKINS_URL});
const [subject, method] = process.argv[2].split('.');
const result = client[subject][method](...JSON.parse(process.argv[3]));
if (result instanceof Promise) {
  result.then(print, fail);
} else {
  result.on('data', print).on('error', fail);
}
