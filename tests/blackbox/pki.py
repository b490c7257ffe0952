"""Certificates made by a library other than the one under test."""

import datetime
import ipaddress
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa

PEM = serialization.Encoding.PEM


class Identity(NamedTuple):
    certificate: x509.Certificate
    key: object

    @property
    def pem(self):
        return self.certificate.public_bytes(PEM)

    @property
    def der(self):
        return self.certificate.public_bytes(serialization.Encoding.DER)

    def key_pem(self, form=serialization.PrivateFormat.PKCS8, password=None):
        return self.key.private_bytes(
            PEM, form, serialization.BestAvailableEncryption(password) if password
            else serialization.NoEncryption())


def issue(name, issuer=None, authority=False, algorithm="ecdsa", days=(-1, 30), usage=None):
    """A certificate for 127.0.0.1. With no issuer, it is a root."""
    key = (rsa.generate_private_key(65537, 2048) if algorithm == "rsa"
           else ec.generate_private_key(ec.SECP256R1()))
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    signer = issuer.key if issuer else key
    now = datetime.datetime.now(datetime.timezone.utc)
    start, end = (now + datetime.timedelta(each) for each in days)
    authority = authority or not issuer
    builder = x509.CertificateBuilder(
        issuer.certificate.subject if issuer else subject, subject, key.public_key(),
        x509.random_serial_number()).not_valid_before(start).not_valid_after(end)
    builder = builder.add_extension(x509.BasicConstraints(authority, None), critical=True)
    extensions = [x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]),
                  x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
                  x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key())]
    if authority:
        extensions.append(x509.KeyUsage(
            digital_signature=True, key_cert_sign=True, crl_sign=True, content_commitment=False,
            key_encipherment=False, data_encipherment=False, key_agreement=False,
            encipher_only=False, decipher_only=False))
    if usage:
        extensions.append(x509.ExtendedKeyUsage([usage]))
    for extension in extensions:
        builder = builder.add_extension(extension, critical=False)
    return Identity(builder.sign(signer, hashes.SHA256()), key)
