#!/bin/sh
. /app/common
log INFO "recommender starting"
log INFO "model loaded"
serve "scores refreshed"
