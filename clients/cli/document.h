/*
 * Reading the API's JSON for display, and building requests. Numbers are kept as their digits (see
 * exact_json.h). A member that is missing or of a strange type reads as empty.
 */
#ifndef CLIENTS_CLI_DOCUMENT_H
#define CLIENTS_CLI_DOCUMENT_H

#include "proto/json/exact_json.h"

/* A string, or the digits of a number. */
const char *text_in(const cJSON *value);
const char *text_at(const cJSON *object, const char *key);
double number_at(const cJSON *object, const char *key);

/* The name under which an object holds a value. */
const char *key_of(const cJSON *value);

/* The first item of a list or an object, or NULL. */
const cJSON *first_at(const cJSON *object, const char *key);

bool lists(const cJSON *list, const char *text);

/* For people: a string bare, and a list as "a, b", with the id of an object that has one. */
void put_value(tl_buffer *out, const cJSON *value);

/* An answer's fields, with nested ones as "outer.inner" and "stages[2].rows". It borrows them;
 * cJSON_Delete it. */
cJSON *flat_fields(const cJSON *fields);

/* All of the text, in decimal. */
bool parse_integer(const char *text, int64_t *integer);

cJSON *new_integer(int64_t integer);

/* Replaces the member, if there is one. Takes over the value. */
void set_member(cJSON *object, const char *key, cJSON *value);

void put_json(tl_buffer *out, const cJSON *value);

#endif
