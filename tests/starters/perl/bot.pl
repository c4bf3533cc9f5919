#!/usr/bin/env perl
# A bot written from protocol.md alone, with core modules only. It plays its heaviest tile.
use strict;
use warnings;
use MIME::Base64 qw(decode_base64 encode_base64);

my $input;    # what is left of the message being read

sub take   { substr $input, 0, $_[0], '' }
sub number { my $n = 0; $n = $n * 256 + $_ for unpack 'C*', take($_[0]); $n }
sub items  { [ map { value() } 1 .. $_[0] ] }
sub pairs  { +{ map { my $key = value(); ($key // '', value()) } 1 .. $_[0] } }
sub skip   { take($_[0]); undef }

# Reads one msgpack value. The kinds that the arena doesn't use today are stepped over.
sub value {
    my $tag = number(1);
    return $tag                            if $tag < 0x80;
    return pairs($tag - 0x80)              if $tag < 0x90;
    return items($tag - 0x90)              if $tag < 0xa0;
    return take($tag - 0xa0)               if $tag < 0xc0;
    return undef                           if $tag < 0xc2;
    return $tag - 0xc2                     if $tag < 0xc4;
    return skip(number(1 << $tag - 0xc4))     if $tag < 0xc7;    # binary
    return skip(number(1 << $tag - 0xc7) + 1) if $tag < 0xca;    # extension
    return skip(4 << $tag - 0xca)          if $tag < 0xcc;       # float
    return number(1 << $tag - 0xcc)        if $tag < 0xd0;
    return skip(1 << $tag - 0xd0)          if $tag < 0xd4;       # signed integer
    return skip((1 << $tag - 0xd4) + 1)    if $tag < 0xd9;       # fixed extension
    return take(number(1 << $tag - 0xd9))  if $tag < 0xdc;
    return items(number(2 << $tag - 0xdc)) if $tag < 0xde;
    return pairs(number(2 << $tag - 0xde)) if $tag < 0xe0;
    return $tag - 256;
}

sub text    { pack 'C C/a', 0xd9, $_[0] }
sub integer { pack 'C N',   0xce, $_[0] }

# Takes keys, and values that are packed already.
sub answer {
    my %fields = @_;
    my $bytes = chr(0x80 + keys %fields) . join '', map { text($_) . $fields{$_} } sort keys %fields;
    print encode_base64($bytes, ''), "\n";
}

$| = 1;
while (my $line = <STDIN>) {
    $input = decode_base64($line);
    my $message = value();
    if ($message->{type} eq 'hello') {
        answer(type => text('ready'), protocol => integer(1));
    }
    elsif ($message->{type} eq 'turn') {
        my ($move) = sort { $b->[0] + $b->[1] <=> $a->[0] + $a->[1] } @{ $message->{moves} };
        answer(
            type => text('play'),
            id   => integer($message->{id}),
            tile => "\x92" . integer($move->[0]) . integer($move->[1]),
            note => text('the heaviest of ' . @{ $message->{moves} } . ' moves'),
        );
    }
}
